<sbml xmlns="http://www.sbml.org/sbml/level1" level="1" version="2">
<model name="turnover">
<listOfCompartments><compartment name="cell" volume="2"/></listOfCompartments>
<listOfSpecies><species name="A" compartment="cell" initialAmount="4"/><species name="B" compartment="cell" initialAmount="0"/></listOfSpecies>
<listOfParameters><parameter name="k_turn" value="0.5"/><parameter name="dose" value="1"/><parameter name="basal" value="0.25"/><parameter name="total"/></listOfParameters>
<listOfRules><parameterRule name="total" formula="A + B"/></listOfRules>
<listOfReactions><reaction name="turn">
<listOfReactants><speciesReference species="A"/></listOfReactants>
<listOfProducts><speciesReference species="B"/></listOfProducts>
<kineticLaw formula="cell * (k_turn * (dose + basal) * A - back * B)"><listOfParameters><parameter name="back" value="1"/></listOfParameters></kineticLaw>
</reaction></listOfReactions>
</model>
</sbml>
