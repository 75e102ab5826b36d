<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4">
<model id="refill">
<listOfCompartments><compartment id="cell" size="2"/></listOfCompartments>
<listOfSpecies><species id="A" compartment="cell" initialAmount="40"/><species id="B" compartment="cell" initialAmount="0"/></listOfSpecies>
<listOfParameters><parameter id="k" value="0.5"/><parameter id="dose" value="10"/></listOfParameters>
<listOfReactions><reaction id="turn" reversible="false">
<listOfReactants><speciesReference species="A"/></listOfReactants><listOfProducts><speciesReference species="B"/></listOfProducts>
<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>cell</ci><ci>k</ci><ci>A</ci></apply></math></kineticLaw>
</reaction></listOfReactions>
<listOfEvents><event id="refilling">
<trigger><math xmlns="http://www.w3.org/1998/Math/MathML"><apply><gt/><csymbol definitionURL="http://www.sbml.org/sbml/symbols/time">t</csymbol><cn>1</cn></apply></math></trigger>
<delay><math xmlns="http://www.w3.org/1998/Math/MathML"><cn>5</cn></math></delay>
<listOfEventAssignments><eventAssignment variable="A"><math xmlns="http://www.w3.org/1998/Math/MathML"><apply><plus/><ci>A</ci><ci>dose</ci></apply></math></eventAssignment></listOfEventAssignments>
</event></listOfEvents>
</model>
</sbml>
