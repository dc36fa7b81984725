-- A loan is documented, offered, signed by both parties, paid out, paid back in parts and archived.
model {reset = "reset", observe = "bank.get", actors = {"ann", "bob", "clerk", "boss"}, ids = {"id"}}

local clerk, boss = {"clerk"}, {"boss"}
local function borrower(loan) return loan.borrower end

local function yet_to_sign(loan)
  local names = {}
  for _, name in ipairs({loan.borrower, "boss"}) do
    if not loan.signed[name] then names[#names + 1] = name end
  end
  return names
end

action("loan.apply", {by = {"ann", "bob"}, args = function() return {amount = gen.int(1, 5000)} end})
action("loan.note", {on = "loans", by = clerk, args = function() return {text = gen.string()} end})
action("loan.decline", {on = "loans", when = {status = {"applied", "verified"}}, by = boss})
action("paper.attach", {
  on = "loans", when = {status = "applied"}, by = borrower,
  args = function() return {name = gen.string()} end,
})
action("loan.verify", {
  on = "loans", by = clerk,
  when = function(loan) return loan.status == "applied" and #loan.papers >= 2 end,
})
action("offer.make", {on = "loans", when = {status = "verified"}, by = boss})
action("offer.refuse", {on = "loans", when = {status = "offered"}, by = borrower})
action("offer.take", {on = "loans", when = {status = "offered"}, by = borrower})
action("contract.sign", {on = "loans", when = {status = "signing"}, by = yet_to_sign})
action("loan.pay_out", {on = "loans", when = {status = "signed"}, by = clerk})
action("terms.amend", {
  on = "loans", when = {status = "running"}, by = boss,
  args = function(loan) return {patch = gen.patch(loan.terms)} end,
})
action("loan.remind", {on = "loans", when = {status = "running"}, by = clerk})
action("loan.repay", {
  on = "loans", by = borrower,
  when = function(loan) return (loan.status == "running" or loan.status == "late") and loan.due > 0 end,
})
action("loan.close", {on = "loans", when = {status = "running", due = 0}, by = clerk})
action("loan.archive", {on = "loans", when = {status = "closed"}, by = clerk})
