from compas_ci.cli.main import main

main()
