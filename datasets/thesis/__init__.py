"""The log formats of Alexandersson and Alongi 2009, and a generated study written in them."""

PLUGINS = {"dataset": {"thesis-logs": "logs:ThesisLogs", "thesis-study": "study:ThesisStudy"}}
