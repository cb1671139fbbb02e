import sys

from hatch_skills._cli import main

sys.exit(main())
