<pdp name="A random system of 12 blocks" steps="10">
<environment label="e1"/>
<environment label="e2"/>
<membrane label="1"/>
<membrane label="2"/>
<block membrane="2" inside="o4*4,o8*5"><rule probability=".15;.40" outside="o4*3" inside="o4*1"/><rule probability=".85;.60" inside="o5*1,o8*1"/></block>
<block membrane="1" inside="o1*3"><rule probability=".02;.33" inside="o3*2,o4*3"/><rule probability=".18;.25" inside="o6*2,o7*4"/><rule probability=".80;.42" inside="o2*5,o3*5"/></block>
<block membrane="1" inside="o8*2"><rule inside="o7*3,o8*1"/></block>
<block membrane="2" inside="o1*1,o2*3"><rule outside="o8*4" inside="o5*3"/></block>
<block membrane="2" inside="o1*2,o6*3"><rule probability=".23;.32" inside="o2*4,o6*2"/><rule probability=".04;.32" inside="o6*1,o7*2"/><rule probability=".73;.36" inside="o4*3,o5*5"/></block>
<block membrane="2" outside="o8*2" inside="o2*4"><rule probability=".10;.06" inside="o4*4,o5*4"/><rule probability=".90;.94" inside="o2*1,o8*2"/></block>
<block membrane="1" inside="o5*3"><rule inside="o6*1"/></block>
<block membrane="1" outside="o6*3" inside="o5*5"><rule inside="o3*2,o6*3"/></block>
<block membrane="1" inside="o3*2,o8*1"><rule probability=".01;.06" inside="o3*5,o8*3"/><rule probability=".13;.03" inside="o1*5"/><rule probability=".86;.91" inside="o1*2"/></block>
<block membrane="2" inside="o1*3,o4*4"><rule inside="o1*2,o3*4"/></block>
<block membrane="2" inside="o8*1"><rule inside="o2*3"/></block>
<block membrane="1" inside="o4*1,o8*1"><rule probability=".11;.36" inside="o6*1,o8*5"/><rule probability=".89;.64" outside="o3*1" inside="o5*3"/></block>
<communication environment="e1" object="o2"><rule probability=".18"><send to="e2" objects="o1"/><send to="e2" objects="o2"/></rule><rule probability=".82"><send to="e1" objects="o2"/></rule></communication>
<communication environment="e1" object="o7"><rule probability=".24"><send to="e1" objects="o8"/><send to="e2" objects="o5"/></rule><rule probability=".76"><send to="e1" objects="o5"/></rule></communication>
<communication environment="e2" object="o5"><rule probability=".15"><send to="e2" objects="o8"/></rule><rule probability=".07"><send to="e2" objects="o2"/></rule><rule probability=".78"><send to="e1" objects="o4"/></rule></communication>
<initial environment="e1" objects="o1*82, o2*73, o3*18, o4*43, o5*52, o6*33, o7*0, o8*2"/>
<initial environment="e1" membrane="1" objects="o1*19, o2*26, o3*64, o4*49, o5*22, o6*32, o7*30, o8*78"/>
<initial environment="e1" membrane="2" objects="o1*25, o2*76, o3*66, o4*59, o5*71, o6*46, o7*29, o8*53"/>
<initial environment="e2" objects="o1*6, o2*34, o3*45, o4*43, o5*76, o6*14, o7*17, o8*7"/>
<initial environment="e2" membrane="1" objects="o1*25, o2*45, o3*61, o4*31, o5*42, o6*96, o7*90, o8*37"/>
<initial environment="e2" membrane="2" objects="o1*46, o2*71, o3*48, o4*51, o5*84, o6*48, o7*59, o8*37"/>
</pdp>
