<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="pharmacokinetics" name="A drug taken by mouth" timeUnits="hour">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        An invented drug is absorbed from the gut into a central volume V, from which it is cleared
        at CL, and exchanged at Q with a peripheral volume Vp. C is its concentration in plasma.
        Amounts are in mg, volumes in litres and time in hours. The body starts free of the drug:
        a dose adds to the amount in the gut. The area under C is the total dose divided by CL.
      </p>
    </notes>
    <listOfUnitDefinitions>
      <unitDefinition id="hour">
        <listOfUnits>
          <unit kind="second" multiplier="3600" scale="0" exponent="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="body" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="gut" compartment="body" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="central" compartment="body" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="peripheral" compartment="body" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="ka" value="1" constant="true"/>
      <parameter id="CL" value="4" constant="true"/>
      <parameter id="V" value="30" constant="true"/>
      <parameter id="Q" value="6" constant="true"/>
      <parameter id="Vp" value="50" constant="true"/>
      <parameter id="C" constant="false"/>
    </listOfParameters>
    <listOfRules>
      <assignmentRule variable="C">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply><divide/> <ci>central</ci> <ci>V</ci></apply>
        </math>
      </assignmentRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="absorption" reversible="false">
        <listOfReactants>
          <speciesReference species="gut" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="central" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>ka</ci> <ci>gut</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="clearance" reversible="false">
        <listOfReactants>
          <speciesReference species="central" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <apply><divide/> <ci>CL</ci> <ci>V</ci></apply> <ci>central</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="distribution" reversible="false">
        <listOfReactants>
          <speciesReference species="central" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="peripheral" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <apply><divide/> <ci>Q</ci> <ci>V</ci></apply> <ci>central</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="redistribution" reversible="false">
        <listOfReactants>
          <speciesReference species="peripheral" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="central" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <apply><divide/> <ci>Q</ci> <ci>Vp</ci></apply> <ci>peripheral</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
