# These reach a sync.Pool and a cache of types, but their results depend on their arguments alone.
decls:
  encoding/json.Marshal: false
  encoding/json.Unmarshal: false
