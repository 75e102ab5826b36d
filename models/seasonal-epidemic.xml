<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="seasonal_epidemic" name="Seasonal epidemic" substanceUnits="item" extentUnits="item" timeUnits="day">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        An infection with waning immunity spreads faster in winter. A week after cases pass 150
        a lockdown cuts contacts, and it is lifted when they fall below 20. Time is in days.
      </p>
    </notes>
    <listOfUnitDefinitions>
      <unitDefinition id="day">
        <listOfUnits>
          <unit kind="second" multiplier="86400" scale="0" exponent="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="town" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="susceptible" compartment="town" initialAmount="4995" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="infected" compartment="town" initialAmount="5" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="recovered" compartment="town" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="population" value="5000" constant="true"/>
      <parameter id="beta_mean" value="0.25" constant="true"/>
      <parameter id="seasonality" value="0.3" constant="true"/>
      <parameter id="beta" constant="false"/>
      <parameter id="contacts" value="1" constant="false"/>
      <parameter id="k_import" value="2e-05" constant="true"/>
      <parameter id="k_recover" value="0.14" constant="true"/>
      <parameter id="k_wane" value="0.006" constant="true"/>
    </listOfParameters>
    <listOfRules>
      <assignmentRule variable="beta">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci>beta_mean</ci>
            <apply>
              <plus/>
              <cn>1</cn>
              <apply>
                <times/>
                <ci>seasonality</ci>
                <apply>
                  <cos/>
                  <apply>
                    <divide/>
                    <apply>
                      <times/>
                      <cn>2</cn>
                      <pi/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time">time</csymbol>
                    </apply>
                    <cn>365</cn>
                  </apply>
                </apply>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="infection" reversible="false">
        <listOfReactants>
          <speciesReference species="susceptible" stoichiometry="1" constant="true"/>
          <speciesReference species="infected" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="infected" stoichiometry="2" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply><times/> <ci>contacts</ci> <ci>beta</ci> <ci>susceptible</ci> <ci>infected</ci></apply>
              <ci>population</ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="imported_case" reversible="false">
        <listOfReactants>
          <speciesReference species="susceptible" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="infected" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_import</ci> <ci>susceptible</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="recovery" reversible="false">
        <listOfReactants>
          <speciesReference species="infected" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="recovered" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_recover</ci> <ci>infected</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="waning" reversible="false">
        <listOfReactants>
          <speciesReference species="recovered" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="susceptible" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_wane</ci> <ci>recovered</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
    <listOfEvents>
      <event id="lockdown" useValuesFromTriggerTime="true">
        <trigger initialValue="true" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><gt/> <ci>infected</ci> <cn>150</cn></apply>
          </math>
        </trigger>
        <delay>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <cn>7</cn>
          </math>
        </delay>
        <listOfEventAssignments>
          <eventAssignment variable="contacts">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn>0.4</cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="reopening" useValuesFromTriggerTime="true">
        <trigger initialValue="true" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><lt/> <ci>infected</ci> <cn>20</cn></apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="contacts">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn>1</cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
    </listOfEvents>
  </model>
</sbml>
