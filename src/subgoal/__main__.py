from subgoal.cli import main

raise SystemExit(main())
