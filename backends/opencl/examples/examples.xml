<!-- The custom layers that the opencl backend registers by default. docs/custom-layers.md explains them. -->

<!-- y = x * sigmoid(beta * x), for any shape up to rank 4, in whichever order the tensor arrives. -->
<CustomLayer name="ExampleSwish" type="SimpleGPU" version="1">
  <Kernel entry="swish">
    <Source filename="example_swish.cl"/>
    <Define name="BETA" type="float" param="beta" default="1.0"/>
  </Kernel>
  <Buffers>
    <Tensor arg-index="0" type="input" port-index="0" format="ANY"/>
    <Tensor arg-index="1" type="output" port-index="0" format="ANY"/>
  </Buffers>
</CustomLayer>

<!-- Moves each square of stride x stride pixels into the channels: [B,F,Y,X] to [B,F*stride*stride,Y/stride,X/stride]. -->
<CustomLayer name="ExampleReorg" type="MVCL" version="1">
  <Where stride=">=1"/>
  <Kernel entry="reorg">
    <Source filename="example_reorg.cl"/>
    <Parameters>
      <Tensor arg-name="x" type="input" port-index="0" format="BYXF"/>
      <Tensor arg-name="y" type="output" port-index="0" format="BYXF"/>
      <Scalar arg-name="channels" type="int" source="I.F"/>
      <Scalar arg-name="width" type="int" source="I.X"/>
      <Scalar arg-name="stride" type="int" source="stride"/>
    </Parameters>
    <WorkSizes dim="output,0" global="((F+31)/32)*32,X,Y" local="32,1,1"/>
  </Kernel>
</CustomLayer>

<!-- Gives each channel of each image a mean of 0 and a variance of 1. -->
<CustomLayer name="ExampleNorm" type="MVCL" version="1">
  <Kernel entry="norm_moments" stage="0">
    <Source filename="example_norm.cl"/>
    <Parameters>
      <Tensor arg-name="x" type="input" port-index="0" format="BFYX"/>
      <Tensor arg-name="moments" type="output_buffer" port-index="0" dim="input,0" size="F*2*4"/>
      <Data arg-name="partial" type="local_data" dim="input,0" size="32*4"/>
      <Scalar arg-name="height" type="int" source="I.Y"/>
      <Scalar arg-name="width" type="int" source="I.X"/>
    </Parameters>
    <WorkSizes dim="input,0" global="32,F" local="32,1"/>
  </Kernel>
  <Kernel entry="norm_apply" stage="1">
    <Source filename="example_norm.cl"/>
    <Parameters>
      <Tensor arg-name="x" type="input" port-index="0" format="BFYX"/>
      <Tensor arg-name="moments" type="input_buffer" port-index="0" dim="input,0" size="F*2*4"/>
      <Tensor arg-name="y" type="output" port-index="0" format="BFYX"/>
      <Scalar arg-name="height" type="int" source="I.Y"/>
      <Scalar arg-name="width" type="int" source="I.X"/>
      <Scalar arg-name="epsilon" type="float" source="epsilon"/>
    </Parameters>
    <WorkSizes dim="input,0" global="((Y*X+31)/32)*32,F" local="32,1"/>
  </Kernel>
</CustomLayer>
