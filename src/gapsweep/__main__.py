from gapsweep.cli import main

main()
