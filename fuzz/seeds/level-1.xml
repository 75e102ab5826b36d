<sbml xmlns="http://www.sbml.org/sbml/level1" level="1" version="2">
<model name="old">
<listOfCompartments><compartment name="cell" volume="1"/></listOfCompartments>
<listOfSpecies><species name="A" compartment="cell" initialAmount="5"/><species name="B" compartment="cell" initialAmount="0"/></listOfSpecies>
<listOfParameters><parameter name="k" value="0.5"/><parameter name="y"/></listOfParameters>
<listOfRules><parameterRule name="y" formula="-pow(A, 2) / (1 + exp(-k)) + sqrt(2e-1)^3"/></listOfRules>
<listOfReactions><reaction name="turn">
<listOfReactants><speciesReference species="A" stoichiometry="2" denominator="1"/></listOfReactants>
<listOfProducts><speciesReference species="B"/></listOfProducts>
<kineticLaw formula="k * A * (A - 1) - back * B"><listOfParameters><parameter name="back" value="1"/></listOfParameters></kineticLaw>
</reaction></listOfReactions>
</model>
</sbml>
