<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="receptor" name="A receptor that adapts to its ligand" timeUnits="minute">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        A ligand activates a receptor, which phosphorylates a kinase until it is taken into the cell.
        From there it slowly returns to the surface. Amounts are fractions of all receptor or all
        kinase, and time is in minutes. The rate constants below are mere guesses.
        The data beside this file are simulated, with k_bind = 0.25, k_internalise = 0.15,
        k_recycle = 0.02, k_phos = 0.8 and k_dephos = 0.3, and with normal noise whose standard
        deviation is 0.015 for active and 0.03 for pKinase.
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
      <species id="free" compartment="cell" initialAmount="1" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="active" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="internal" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="kinase" compartment="cell" initialAmount="1" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="pKinase" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="ligand" value="1" constant="true"/>
      <parameter id="k_bind" value="0.1" constant="true"/>
      <parameter id="k_internalise" value="0.1" constant="true"/>
      <parameter id="k_recycle" value="0.1" constant="true"/>
      <parameter id="k_phos" value="0.1" constant="true"/>
      <parameter id="k_dephos" value="0.1" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="binding" reversible="false">
        <listOfReactants>
          <speciesReference species="free" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="active" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_bind</ci> <ci>ligand</ci> <ci>free</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="internalisation" reversible="false">
        <listOfReactants>
          <speciesReference species="active" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="internal" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_internalise</ci> <ci>active</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="recycling" reversible="false">
        <listOfReactants>
          <speciesReference species="internal" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="free" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_recycle</ci> <ci>internal</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="phosphorylation" reversible="false">
        <listOfReactants>
          <speciesReference species="kinase" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="pKinase" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="active"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_phos</ci> <ci>active</ci> <ci>kinase</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="dephosphorylation" reversible="false">
        <listOfReactants>
          <speciesReference species="pKinase" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="kinase" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_dephos</ci> <ci>pKinase</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
