<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="gene_expression" name="Bursty gene expression" substanceUnits="item" extentUnits="item" timeUnits="minute">
    <notes>
      <p xmlns="http://www.w3.org/1999/xhtml">
        One gene switches between off and on. While on it is transcribed, and each transcript is
        translated until it decays. The protein settles at a mean of 400, with far more noise
        than a Poisson distribution has. Time is in minutes.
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
      <species id="gene_off" compartment="cell" initialAmount="1" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="gene_on" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="mRNA" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="protein" compartment="cell" initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_on" value="0.05" constant="true"/>
      <parameter id="k_off" value="0.2" constant="true"/>
      <parameter id="k_transcribe" value="10" constant="true"/>
      <parameter id="k_translate" value="2" constant="true"/>
      <parameter id="k_mRNA_decay" value="0.2" constant="true"/>
      <parameter id="k_protein_decay" value="0.05" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="activation" reversible="false">
        <listOfReactants>
          <speciesReference species="gene_off" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="gene_on" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_on</ci> <ci>gene_off</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="inactivation" reversible="false">
        <listOfReactants>
          <speciesReference species="gene_on" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="gene_off" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_off</ci> <ci>gene_on</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription" reversible="false">
        <listOfProducts>
          <speciesReference species="mRNA" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="gene_on"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_transcribe</ci> <ci>gene_on</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation" reversible="false">
        <listOfProducts>
          <speciesReference species="protein" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mRNA"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_translate</ci> <ci>mRNA</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mRNA_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mRNA" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_mRNA_decay</ci> <ci>mRNA</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="protein_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="protein" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/> <ci>k_protein_decay</ci> <ci>protein</ci></apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
