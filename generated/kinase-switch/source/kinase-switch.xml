<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="kinase_switch" name="A phosphorylation cycle">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        A signal phosphorylates the protein R, and a phosphatase undoes that. Both enzymes are nearly
        saturated, so the response Rp rises steeply where the signal passes the phosphatase's 1.
        With feedback, Rp also phosphorylates R. At a feedback of 1.2 the cycle is a switch, which has
        two stable states for signals between 0.33 and 0.51. Amounts are fractions of the protein.
      </p>
    </notes>
    <listOfCompartments>
      <compartment id="cell" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="R" compartment="cell" initialAmount="1" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Rp" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="signal" value="0.4" constant="true"/>
      <parameter id="feedback" value="0" constant="true"/>
      <parameter id="phosphatase" value="1" constant="true"/>
      <parameter id="K" value="0.1" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="phosphorylation" reversible="false">
        <listOfReactants>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Rp" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <apply><plus/> <ci>signal</ci> <apply><times/> <ci>feedback</ci> <ci>Rp</ci></apply></apply>
                <ci>R</ci>
              </apply>
              <apply><plus/> <ci>K</ci> <ci>R</ci></apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="dephosphorylation" reversible="false">
        <listOfReactants>
          <speciesReference species="Rp" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply><times/> <ci>phosphatase</ci> <ci>Rp</ci></apply>
              <apply><plus/> <ci>K</ci> <ci>Rp</ci></apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
