<states>
<itno>0</itno>
<environment><SPEED>2.5f</SPEED><STEPS>1,2</STEPS></environment>
<xagent><name>ant</name><cf_state>busy</cf_state><id>1</id><x>0.5</x><v>1, 2</v><seen>1,2</seen></xagent>
<xagent><name>patch</name><food>010</food></xagent>
<cytoforge><cf_format>1</cf_format><cf_iteration>4</cf_iteration><cf_seed>9</cf_seed><cf_next_id.ant>2</cf_next_id.ant>
<cf_skips.look>1</cf_skips.look><cf_cells.scent.food>1,2,3,4</cf_cells.scent.food></cytoforge>
</states>
