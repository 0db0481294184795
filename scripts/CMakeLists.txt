assay_python_tests()
