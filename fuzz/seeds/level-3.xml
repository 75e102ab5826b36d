<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
<model id="m" name="Café µ" substanceUnits="item" timeUnits="minute" conversionFactor="one">
<listOfFunctionDefinitions><functionDefinition id="hill"><math xmlns="http://www.w3.org/1998/Math/MathML">
<lambda><bvar><ci>x</ci></bvar><apply><divide/><ci>x</ci><apply><plus/><cn type="integer">1</cn>
<apply><power/><ci>x</ci><cn type="rational">3<sep/>2</cn></apply></apply></apply></lambda>
</math></functionDefinition></listOfFunctionDefinitions>
<listOfUnitDefinitions><unitDefinition id="minute"><listOfUnits>
<unit kind="second" exponent="1" scale="0" multiplier="60"/>
</listOfUnits></unitDefinition></listOfUnitDefinitions>
<listOfCompartments><compartment id="cell" size="2" spatialDimensions="3" units="litre" constant="true"/></listOfCompartments>
<listOfSpecies>
<species id="A" compartment="cell" initialAmount="10" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
<species id="B" compartment="cell" initialConcentration="1.5" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
</listOfSpecies>
<listOfParameters>
<parameter id="one" value="1" constant="true"/>
<parameter id="k" constant="true"/>
<parameter id="y" constant="false"/>
<parameter id="z" value="0" constant="false"/>
<parameter id="w" value="1" constant="false"/>
</listOfParameters>
<listOfInitialAssignments><initialAssignment symbol="k"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><root/><degree><cn>3</cn></degree><cn type="e-notation">8<sep/>-3</cn></apply>
</math></initialAssignment></listOfInitialAssignments>
<listOfRules>
<assignmentRule variable="y"><math xmlns="http://www.w3.org/1998/Math/MathML">
<piecewise><piece><pi/><apply><lt/><ci>A</ci><cn>5</cn></apply></piece>
<otherwise><apply><csymbol definitionURL="http://www.sbml.org/sbml/symbols/rateOf">r</csymbol><ci>B</ci></apply></otherwise></piecewise>
</math></assignmentRule>
<rateRule variable="z"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><csymbol definitionURL="http://www.sbml.org/sbml/symbols/delay">d</csymbol><ci>A</ci><cn>0.5</cn></apply>
</math></rateRule>
<algebraicRule><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><minus/><ci>w</ci><apply><log/><logbase><cn>2</cn></logbase><ci>B</ci></apply></apply>
</math></algebraicRule>
</listOfRules>
<listOfReactions><reaction id="turn" reversible="false">
<listOfReactants><speciesReference id="n" species="A" stoichiometry="2" constant="true"/></listOfReactants>
<listOfProducts><speciesReference species="B" stoichiometry="1" constant="true"/></listOfProducts>
<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><times/><ci>k</ci><ci>v</ci><apply><ci>hill</ci><ci>A</ci></apply></apply></math>
<listOfLocalParameters><localParameter id="v" value="3"/></listOfLocalParameters></kineticLaw>
</reaction></listOfReactions>
<listOfEvents><event id="dose" useValuesFromTriggerTime="true">
<trigger initialValue="false" persistent="true"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><geq/><csymbol definitionURL="http://www.sbml.org/sbml/symbols/time">t</csymbol><cn>1</cn></apply></math></trigger>
<delay><math xmlns="http://www.w3.org/1998/Math/MathML"><cn>1</cn></math></delay>
<priority><math xmlns="http://www.w3.org/1998/Math/MathML"><ci>k</ci></math></priority>
<listOfEventAssignments><eventAssignment variable="A"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><floor/><ci>z</ci></apply></math></eventAssignment></listOfEventAssignments>
</event></listOfEvents>
</model>
</sbml>
