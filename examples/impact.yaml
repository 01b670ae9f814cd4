# How much handle time did suggested replies save? See docs/impact.md.
# `sluice demo impact` generates a conversations.csv with these columns.
kind: impact
data: conversations.csv
# On a schedule, read the last half year afresh each time:
# data: "clickhouse:SELECT * FROM conversations WHERE started_at >= now() - INTERVAL 6 MONTH"

handle_time: handle_seconds
treatment: [suggested]   # 0 means not used; list several to compare them
agent: agent
issue: issue
time: started_at         # gives savings by month, and keeps a general trend out of them
concurrency: concurrency # gives the change in throughput
# adjust: [channel]      # columns that affect both the usage and the time
# outcome: resolved      # measures the effect on this column, in place of handle_time

# Or write the model yourself, in place of handle_time:
# formula: log(handle_seconds) ~ suggested + month(started_at) + (1 + suggested | agent) + (1 | issue)

out: savings.csv         # also writes savings_fixed.csv, savings_variances.csv and savings_modes.csv
