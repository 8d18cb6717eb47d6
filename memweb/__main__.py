from memweb.main import main

raise SystemExit(main())
