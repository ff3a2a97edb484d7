"""The PyTorch definitions, the one training loop, and export to ONNX."""
