"""Users' ONNX models: how they take a photo and give boxes, and the process that runs them."""
