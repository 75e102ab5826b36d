<pdp name="Seasons" steps="48">
<parameter name="n" value="10000"/>
<alphabet objects="adult, egg, food, X{1,2}" environment="adult"/>
<environment label="north" neighbours="south"/>
<environment label="south"/>
<membrane label="1"><membrane label="2"/></membrane>
<initial membrane="1" objects="adult*n, food*50000"/>
<initial environment="south" objects="adult*2"/>
<block membrane="1" charge="0" becomes="+" inside="adult, food*2">
<rule inside="adult, egg*3" probability="0.2 + 0.1*sin(2*pi*t/12); 0.3"/>
<rule outside="adult" probability="0.8 - 0.1*sin(2*pi*t/12)"><probability environment="south" value="0.7"/></rule>
</block>
<block membrane="2" outside="egg"><rule inside="X{1,2}"/></block>
<communication environment="north" object="adult">
<rule probability="if(t % 12 >= 9 || n^2 == 0, 1, min(1, 2e0))"><send to="south" objects="adult"/></rule>
</communication>
</pdp>
