from assay._command import main

main()
