-- A paper goes through two rounds of review, is paid for and proofread, and appears in an issue.
local authors, editors, referees = {"ann", "bob"}, {"eve"}, {"ray", "rita", "rob"}

model {
  reset = "reset",
  observe = "journal.get",
  actors = {"ann", "bob", "eve", "ray", "rita", "rob"},
  ids = {"id"},
}

local function those(list, keep)
  local kept = {}
  for _, item in ipairs(list) do
    if keep(item) then kept[#kept + 1] = item end
  end
  return kept
end

local function author(paper) return paper.author end

local function uninvited(paper)
  return those(referees, function(name)
    return #those(paper.referees, function(one) return one == name end) == 0
  end)
end

local function yet_to_report(paper)
  return those(paper.referees, function(name) return not paper.reports[name] end)
end

local function reviewed(paper) return paper.status == "in_review" and #yet_to_report(paper) == 0 end

local function open_issues(state)
  return those(state.issues, function(issue) return issue.status == "open" end)
end

action("paper.submit", {by = authors, args = function() return {title = gen.string()} end})
action("paper.rename", {
  on = "papers", when = {status = {"submitted", "revising"}}, by = author,
  args = function() return {title = gen.string()} end,
})
action("paper.withdraw", {
  on = "papers", when = {status = {"submitted", "in_review", "revising"}}, by = author,
})
action("paper.comment", {on = "papers", args = function() return {text = gen.string()} end})
action("review.invite", {
  on = "papers", by = editors,
  when = function(paper) return paper.status == "submitted" and #uninvited(paper) > 0 end,
  args = function(paper) return {referee = gen.pick(uninvited(paper))} end,
})
action("review.open", {
  on = "papers", by = editors,
  when = function(paper) return paper.status == "submitted" and #paper.referees >= 2 end,
})
action("review.report", {
  on = "papers", when = {status = "in_review"}, by = yet_to_report,
  args = function() return {score = gen.int(1, 5)} end,
})
action("review.revise", {on = "papers", when = reviewed, by = editors})
action("paper.resubmit", {on = "papers", when = {status = "revising"}, by = author})
action("review.accept", {
  on = "papers", by = editors,
  when = function(paper) return reviewed(paper) and paper.round >= 2 end,
})
action("fee.pay", {
  on = "papers", when = {status = "accepted", paid = false}, by = author,
  args = function(paper) return {amount = paper.fee} end,
})
action("proof.make", {on = "papers", when = {status = "accepted", paid = true}, by = editors})
action("proof.correct", {
  on = "papers", when = {status = "in_proof"}, by = author,
  args = function(paper) return {patch = gen.patch(paper.record)} end,
})
action("proof.approve", {on = "papers", when = {status = "in_proof"}, by = author})

action("issue.plan", {by = editors})
action("paper.schedule", {
  on = "papers", by = editors,
  when = function(paper, state) return paper.status == "ready" and #open_issues(state) > 0 end,
  args = function(_, state) return {issue = gen.pick(open_issues(state)).id} end,
})
action("issue.publish", {
  on = "issues", by = editors,
  when = function(issue) return issue.status == "open" and #issue.papers > 0 end,
})
action("paper.retract", {on = "papers", when = {status = "published"}, by = editors})
