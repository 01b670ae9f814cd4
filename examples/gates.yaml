# Find and name the pickup gates of malls and stations. `sluice demo gates` generates a bookings.csv to try it on.
kind: gates
name: malls             # runs with the same name keep their gates' ids

data: bookings.csv      # or clickhouse:SELECT ... WHERE booked_at > now() - INTERVAL 60 DAY
lat: lat                # decimal degrees
lon: lon
place: place            # without it, all bookings are one place
service: service        # each service gets its own gates
note: note              # without it, gates are found but not named
rider: rider            # a gate and its name then need min_riders different riders

out: gates.geojson      # or any table: gates.csv, clickhouse:gates
# bookings: booking_gates.parquet   # each booking with its gate
# id: booking                       # keep only this input column there
# names: names.csv                  # your own names, in the columns id and name

chatter: [promo, cash only]   # never part of a name; most chatter is learned

# The checks that a published gate passes, at their defaults.
min_bookings: 20
min_riders: 5
min_notes: 3
max_radius: 120         # metres
