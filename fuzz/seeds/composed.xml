<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" xmlns:comp="http://www.sbml.org/sbml/level3/version1/comp/version1" level="3" version="1" comp:required="true">
<model id="whole">
<listOfParameters>
<parameter id="two" value="2" constant="true"/>
<parameter id="x" value="1" constant="false"><comp:listOfReplacedElements>
<comp:replacedElement comp:submodelRef="a" comp:portRef="out" comp:conversionFactor="two"/>
</comp:listOfReplacedElements></parameter>
<parameter id="k" constant="true"><comp:replacedBy comp:submodelRef="b" comp:idRef="k"/></parameter>
</listOfParameters>
<comp:listOfSubmodels>
<comp:submodel comp:id="a" comp:modelRef="part" comp:timeConversionFactor="two"/>
<comp:submodel comp:id="b" comp:modelRef="part"><comp:listOfDeletions><comp:deletion comp:metaIdRef="growth"/></comp:listOfDeletions></comp:submodel>
</comp:listOfSubmodels>
</model>
<comp:listOfModelDefinitions><comp:modelDefinition id="part">
<listOfParameters><parameter id="p" value="3" constant="false"/><parameter id="k" value="0.1" constant="true"/></listOfParameters>
<listOfRules><rateRule metaid="growth" variable="p"><math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>k</ci><ci>p</ci></apply></math></rateRule></listOfRules>
<comp:listOfPorts><comp:port comp:id="out" comp:idRef="p"/></comp:listOfPorts>
</comp:modelDefinition></comp:listOfModelDefinitions>
</sbml>
