-- Documents are made, and patched by RFC 6902. A patch that is refused changes nothing.
model {
  reset = "reset",
  observe = "list",
  errors = "none",
  big_integers = true,
  ids = {"id"},
}

action("create", {weight = 0.3, args = function() return {doc = gen.json()} end})
action("patch", {on = "documents", args = function(item) return {patch = gen.patch(item.doc)} end})
