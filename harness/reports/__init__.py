"""Tables, leaderboards and figures. They read results and run nothing."""
