"""The ONNX form of a model: how it is made from the Keras layers, kept and run."""
