<?xml version="1.0" encoding="UTF-8"?>
<gpu:xmodel xmlns:gpu="http://www.dcs.shef.ac.uk/~paul/XMMLGPU" xmlns="http://www.dcs.shef.ac.uk/~paul/XMML">
  <name>tumour</name>
  <description>Cells divide, rest or die by the oxygen that diffuses to them. The numbers are illustrative, and fitted to no data.</description>
  <gpu:environment>
    <gpu:constants>
      <gpu:variable><type>int</type><name>CELLS</name><description>The cells at the start</description><defaultValue>10</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>DIFFUSION</name><description>The diffusion coefficient, in sites squared a step. It must stay below 0.375.</description><defaultValue>0.3</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>SUPPLY</name><description>The part of its missing oxygen that a vessel restores in a step</description><defaultValue>0.1</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>UPTAKE</name><description>The part of its site's oxygen that a living cell takes in a step</description><defaultValue>0.01</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>HYPOXIC</name><description>With less oxygen than this, a cell stops dividing</description><defaultValue>0.45</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>LETHAL</name><description>With less oxygen than this, a cell dies</description><defaultValue>0.2</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>DIVISION</name><description>The chance in a step that a proliferating cell divides</description><defaultValue>0.01</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>CLEARANCE</name><description>The chance in a step that a necrotic cell is removed</description><defaultValue>0.001</defaultValue></gpu:variable>
      <gpu:variable><type>float</type><name>STIFFNESS</name><description>The part of an overlap by which a cell gives way in a step</description><defaultValue>0.25</defaultValue></gpu:variable>
    </gpu:constants>
    <gpu:functionFiles><file>functions.c</file></gpu:functionFiles>
    <gpu:initFunctions><gpu:initFunction><gpu:name>populate</gpu:name></gpu:initFunction></gpu:initFunctions>
  </gpu:environment>
  <xagents>
    <gpu:xagent>
      <name>cell</name>
      <memory>
        <gpu:variable><type>float</type><name>x</name></gpu:variable>
        <gpu:variable><type>float</type><name>y</name></gpu:variable>
        <gpu:variable><type>int</type><name>type</name></gpu:variable>
      </memory>
      <functions>
        <gpu:function>
          <name>announce</name>
          <currentState>default</currentState>
          <nextState>default</nextState>
          <outputs><gpu:output><messageName>position</messageName><gpu:type>single_message</gpu:type></gpu:output></outputs>
          <gpu:reallocate>false</gpu:reallocate>
        </gpu:function>
        <gpu:function>
          <name>push</name>
          <currentState>default</currentState>
          <nextState>default</nextState>
          <inputs><gpu:input><messageName>position</messageName></gpu:input></inputs>
          <gpu:reallocate>false</gpu:reallocate>
        </gpu:function>
        <gpu:function>
          <name>live</name>
          <currentState>default</currentState>
          <nextState>default</nextState>
          <inputs><gpu:input><messageName>offer</messageName></gpu:input></inputs>
          <xagentOutputs><gpu:xagentOutput><xagentName>cell</xagentName><state>default</state></gpu:xagentOutput></xagentOutputs>
          <gpu:reallocate>true</gpu:reallocate>
          <gpu:RNG>true</gpu:RNG>
        </gpu:function>
      </functions>
      <states>
        <gpu:state><name>default</name></gpu:state>
        <initialState>default</initialState>
      </states>
      <gpu:type>continuous</gpu:type>
      <gpu:bufferSize>8192</gpu:bufferSize>
    </gpu:xagent>
    <gpu:xagent>
      <name>site</name>
      <memory>
        <gpu:variable><type>int</type><name>x</name></gpu:variable>
        <gpu:variable><type>int</type><name>y</name></gpu:variable>
        <gpu:variable><type>float</type><name>oxygen</name><defaultValue>1</defaultValue></gpu:variable>
        <gpu:variable><type>int</type><name>has_vessel</name><defaultValue>1</defaultValue></gpu:variable>
      </memory>
      <functions>
        <gpu:function>
          <name>share</name>
          <currentState>default</currentState>
          <nextState>default</nextState>
          <outputs><gpu:output><messageName>level</messageName><gpu:type>single_message</gpu:type></gpu:output></outputs>
          <gpu:reallocate>false</gpu:reallocate>
        </gpu:function>
        <gpu:function>
          <name>diffuse</name>
          <currentState>default</currentState>
          <nextState>default</nextState>
          <inputs><gpu:input><messageName>level</messageName></gpu:input></inputs>
          <gpu:reallocate>false</gpu:reallocate>
        </gpu:function>
        <gpu:function>
          <name>exchange</name>
          <currentState>default</currentState>
          <nextState>default</nextState>
          <inputs><gpu:input><messageName>position</messageName></gpu:input></inputs>
          <outputs><gpu:output><messageName>offer</messageName><gpu:type>single_message</gpu:type></gpu:output></outputs>
          <gpu:reallocate>false</gpu:reallocate>
        </gpu:function>
      </functions>
      <states>
        <gpu:state><name>default</name></gpu:state>
        <initialState>default</initialState>
      </states>
      <gpu:type>discrete</gpu:type>
      <gpu:bufferSize>4096</gpu:bufferSize>
    </gpu:xagent>
  </xagents>
  <messages>
    <gpu:message>
      <name>position</name>
      <description>Where a cell is, for the cells and the sites around it</description>
      <variables>
        <gpu:variable><type>float</type><name>x</name></gpu:variable>
        <gpu:variable><type>float</type><name>y</name></gpu:variable>
        <gpu:variable><type>float</type><name>z</name></gpu:variable>
        <gpu:variable><type>int</type><name>type</name></gpu:variable>
      </variables>
      <gpu:partitioningSpatial>
        <gpu:radius>1</gpu:radius>
        <gpu:xmin>0</gpu:xmin><gpu:xmax>64</gpu:xmax>
        <gpu:ymin>0</gpu:ymin><gpu:ymax>64</gpu:ymax>
        <gpu:zmin>0</gpu:zmin><gpu:zmax>1</gpu:zmax>
      </gpu:partitioningSpatial>
      <gpu:bufferSize>8192</gpu:bufferSize>
    </gpu:message>
    <gpu:message>
      <name>level</name>
      <description>A site's oxygen, for its eight neighbours</description>
      <variables>
        <gpu:variable><type>float</type><name>oxygen</name></gpu:variable>
      </variables>
      <gpu:partitioningDiscrete><gpu:radius>1</gpu:radius></gpu:partitioningDiscrete>
      <gpu:bufferSize>4096</gpu:bufferSize>
    </gpu:message>
    <gpu:message>
      <name>offer</name>
      <description>A site's oxygen, for the cells in it</description>
      <variables>
        <gpu:variable><type>float</type><name>oxygen</name></gpu:variable>
      </variables>
      <gpu:partitioningDiscrete><gpu:radius>0</gpu:radius></gpu:partitioningDiscrete>
      <gpu:bufferSize>4096</gpu:bufferSize>
    </gpu:message>
  </messages>
  <layers>
    <layer><gpu:layerFunction><name>announce</name></gpu:layerFunction><gpu:layerFunction><name>share</name></gpu:layerFunction></layer>
    <layer><gpu:layerFunction><name>diffuse</name></gpu:layerFunction></layer>
    <layer><gpu:layerFunction><name>exchange</name></gpu:layerFunction><gpu:layerFunction><name>push</name></gpu:layerFunction></layer>
    <layer><gpu:layerFunction><name>live</name></gpu:layerFunction></layer>
  </layers>
</gpu:xmodel>
