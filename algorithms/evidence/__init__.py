"""What the strong models share: rehearsed trials, cohorts and likelihood ratios."""
