-- A task is worked on, reviewed, and approved by enough votes or by a lead's override.
local people = {"ann", "bob", "cy", "dee"}

model {
  reset = "reset",
  observe = "workspace.get",
  actors = people,
  ids = {"id"},
  mask = {"at"},
}

local function among(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then return true end
  end
  return false
end

local function those(list, keep)
  local kept = {}
  for _, item in ipairs(list) do
    if keep(item) then kept[#kept + 1] = item end
  end
  return kept
end

local function owner(task) return task.owner end

local function others(task)
  return those(people, function(person) return person ~= task.owner end)
end

local function yet_to_vote(task)
  return those(task.reviewers, function(person) return not among(task.votes, person) end)
end

action("task.create", {args = function() return {title = gen.string()} end})
action("task.edit", {
  on = "tasks", when = {status = {"open", "active"}}, by = owner,
  args = function(task) return {patch = gen.patch(task.details)} end,
})
action("task.start", {on = "tasks", when = {status = "open"}, by = owner})
action("task.pause", {on = "tasks", when = {status = {"active", "review_requested"}}, by = owner})
action("task.resume", {on = "tasks", when = {status = "paused"}, by = owner})
action("task.close", {on = "tasks", when = {status = "approved"}, by = owner})

action("review.request", {
  on = "tasks", when = {status = "active"}, by = owner,
  args = function(task)
    local reviewers = gen.subset(others(task))
    return {reviewers = #reviewers > 0 and reviewers or {gen.pick(others(task))}}
  end,
})
action("review.vote", {on = "tasks", when = {status = "review_requested"}, by = yet_to_vote})
action("review.reject", {
  on = "tasks", when = {status = "review_requested"},
  by = function(task) return task.reviewers end,
})
action("decide.override", {
  on = "tasks", when = {status = "review_requested"}, by = {"ann", "bob"},
  args = function() return {reason = "because " .. gen.string()} end,
  min_accepted = 20,
})

action("handoff.offer", {
  on = "tasks", when = {status = {"open", "active"}}, by = owner,
  args = function(task) return {to = gen.pick(others(task))} end,
})
action("handoff.accept", {
  on = "tasks",
  when = function(task) return task.offer ~= json.null end,
  by = function(task) return task.offer end,
})

action("workspace.export", {hold = "its wire form is not settled"})

invariant("nobody reviews their own task", function(state)
  for _, task in ipairs(state.tasks) do
    if among(task.reviewers, task.owner) then return false, task.owner .. " does" end
  end
end)
