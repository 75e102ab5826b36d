<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="toggle_switch" name="Genetic toggle switch" substanceUnits="item" extentUnits="item" timeUnits="minute">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        Two proteins repress each other, so one stays high and the other low. From time 80 to
        120 an inducer disables A, and the switch flips for good. Time is in minutes.
      </p>
    </notes>
    <listOfUnitDefinitions>
      <unitDefinition id="minute">
        <listOfUnits>
          <unit kind="second" multiplier="60" scale="0" exponent="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="A" compartment="cell" initialAmount="200" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="B" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_make" value="40" constant="true"/>
      <parameter id="K" value="40" constant="true"/>
      <parameter id="n" value="2" constant="true"/>
      <parameter id="k_decay" value="0.2" constant="true"/>
      <parameter id="inducer" value="0" constant="false"/>
      <parameter id="dose" value="50" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="make_A" reversible="false">
        <listOfProducts>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="B"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <ci>k_make</ci>
              <apply>
                <plus/>
                <cn>1</cn>
                <apply>
                  <power/>
                  <apply><divide/> <ci>B</ci> <ci>K</ci></apply>
                  <ci>n</ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="make_B" reversible="false">
        <listOfProducts>
          <speciesReference species="B" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="A"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <ci>k_make</ci>
              <apply>
                <plus/>
                <cn>1</cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci>A</ci>
                    <apply>
                      <times/>
                      <ci>K</ci>
                      <apply><plus/> <cn>1</cn> <ci>inducer</ci></apply>
                    </apply>
                  </apply>
                  <ci>n</ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_A" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_decay</ci> <ci>A</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_B" reversible="false">
        <listOfReactants>
          <speciesReference species="B" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_decay</ci> <ci>B</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
    <listOfEvents>
      <event id="add_inducer" useValuesFromTriggerTime="true">
        <trigger initialValue="true" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time">time</csymbol>
              <cn>80</cn>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="inducer">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci>dose</ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="wash_out" useValuesFromTriggerTime="true">
        <trigger initialValue="true" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time">time</csymbol>
              <cn>120</cn>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="inducer">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn>0</cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
    </listOfEvents>
  </model>
</sbml>
