<graph>
<vertices><vertex><id>1</id><place>1.5,2</place></vertex><vertex><id>0</id></vertex></vertices>
<edges><edge><id>0</id><source>1</source><destination>0</destination></edge><edge><id>1</id><source>0</source><destination>1</destination></edge></edges>
</graph>
