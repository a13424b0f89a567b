"""Makes the plan. Every guess about a table is made here, and none overrules what the user has set.

Values decide what a column is. Its name only breaks a tie that they leave. Where two readings would
give different clusters, the one that is nearly always right is taken, or else the user is asked.
"""
