raise ImportError("the working directory hid the standard library's token module")
