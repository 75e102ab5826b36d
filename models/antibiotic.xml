<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="antibiotic" name="Antibiotic and dormant bacteria" timeUnits="hour">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        A dose of antibiotic is cleared continuously, by a rate rule. It kills growing bacteria, one at a
        time, but not dormant ones, which may wake once it is gone. Time is in hours, and the drug in mg.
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
      <compartment id="site" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="drug" compartment="site" initialAmount="8" hasOnlySubstanceUnits="true" boundaryCondition="true" constant="false"/>
      <species id="growing" compartment="site" initialAmount="200" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="dormant" compartment="site" initialAmount="5" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_clear" value="0.2" constant="true"/>
      <parameter id="k_divide" value="0.2" constant="true"/>
      <parameter id="capacity" value="1000" constant="true"/>
      <parameter id="k_kill" value="1" constant="true"/>
      <parameter id="EC50" value="1" constant="true"/>
      <parameter id="k_sleep" value="0.003" constant="true"/>
      <parameter id="k_wake" value="0.08" constant="true"/>
    </listOfParameters>
    <listOfRules>
      <rateRule variable="drug">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply><times/> <apply><minus/> <ci>k_clear</ci></apply> <ci>drug</ci></apply>
        </math>
      </rateRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="division" reversible="false">
        <listOfReactants>
          <speciesReference species="growing" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="growing" stoichiometry="2" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_divide</ci> <ci>growing</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="crowding" reversible="false">
        <listOfReactants>
          <speciesReference species="growing" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply><times/> <ci>k_divide</ci> <ci>growing</ci> <ci>growing</ci></apply>
              <ci>capacity</ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="killing" reversible="false">
        <listOfReactants>
          <speciesReference species="growing" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="drug"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply><times/> <ci>k_kill</ci> <ci>growing</ci> <ci>drug</ci></apply>
              <apply><plus/> <ci>EC50</ci> <ci>drug</ci></apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="sleeping" reversible="false">
        <listOfReactants>
          <speciesReference species="growing" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="dormant" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_sleep</ci> <ci>growing</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="waking" reversible="false">
        <listOfReactants>
          <speciesReference species="dormant" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="growing" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_wake</ci> <ci>dormant</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
