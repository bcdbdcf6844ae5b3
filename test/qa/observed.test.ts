import { join } from "node:path";
import { expect, test } from "vitest";
import { createExample } from "../../src/cli/example/create-example.ts";
import { missingCategories } from "../../src/kinds/qa/missing-categories.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { GO_MOD } from "../support/projects.ts";
import { keysOf } from "../support/qa-bench.ts";
import { folder, Repo } from "../support/repo.ts";

/** Each question that rests on a run, as its sort, its result if it has one, and its functions in order. */
async function observedIn(path, options = {}) {
  using trial = library();
  await trial.build(path, { kind: "qa", unsandboxed: true, ...options });
  return (await keysOf(trial))
    .map(({ key }) => key.exact)
    .filter(({ sort }) => sort === "flow" || sort === "outcome")
    .map(({ sort, result, wanted }) =>
      [sort, result?.text, ...wanted.map(({ name }) => name)].filter(Boolean).join(" "),
    )
    .sort();
}

function repoWith(files) {
  const repo = new Repo();
  repo.commit("Start", files);
  return repo.path;
}

test("the example gives questions on what its tests show", async () => {
  expect(await observedIn(await createExample(join(folder(), "example")))).toEqual([
    "flow fillField applyFilters",
    "outcome RangeError findFilter",
    "outcome ReferenceError lookUp",
  ]);
});

test("a chain is the one that runs, across awaits, and neither a failing test nor a chance value is asked about", async () => {
  const path = repoWith({
    "package.json": '{ "name": "shop", "scripts": { "test": "node --test" } }',
    "shop.js": `"use strict";
class Card {
  async charge(sum) { await null; return roundCents(sum); }
}
class Cash {
  charge(sum) { return roundCents(sum); }
}
const roundCents = (sum) => Math.round(sum);
async function settle(means, sum) { await new Promise(setImmediate); return means.charge(sum); }
function pay(name, sum) { return settle(name === "card" ? new Card() : new Cash(), sum); }
function draw() { return \`no. \${Math.random()}\`; }
function ticket(kind) { return draw(); }
module.exports = { pay, ticket };`,
    "test/shop.test.js": `const { test } = require("node:test");
const { pay, ticket } = require("../shop.js");
test("a card payment is rounded", async () => { await pay("card", 1.2); });
test("cash is rounded to cents", async () => { await pay("cash", 1.2); throw new Error("broken"); });
test("draws a ticket", () => { ticket("day"); });`,
  });
  expect(await observedIn(path)).toEqual(["flow settle Card.charge"]);
});

suite("Go's tests", ["go"], () => {
  test("show a chain through an interface, and the function whose error the others wrap", async () => {
    const path = repoWith({
      "go.mod": GO_MOD,
      "shop.go": `package shop
import ("errors"; "fmt")
type means interface{ charge(int) (int, error) }
type card struct{}
func (card) charge(sum int) (int, error) { return addFee(sum), nil }
func addFee(sum int) int { return sum + 30 }
func settle(m means, sum int) (_ int, err error) { return m.charge(sum) }
func check(sum int) error {
  if sum < 0 { return errors.New("below zero") }
  return nil
}
func Pay(sum int) (int, error) {
  if err := check(sum); err != nil { return 0, fmt.Errorf("paying: %w", err) }
  return settle(card{}, sum)
}\n`,
      "shop_test.go": `package shop
import "testing"
func TestFee(t *testing.T) { t.Parallel(); Pay(5) }
func TestNegative(t *testing.T) { t.Parallel(); t.Run("one", func(*testing.T) { Pay(-1) }) }\n`,
    });
    expect(await observedIn(path)).toEqual(["flow settle card.charge", "outcome paying: below zero check"]);
  });
});

suite("Python's tests", ["python", INSTALLS], () => {
  test("show a chain past a decorator, and the function that decides and not the helper that raises", async () => {
    const path = repoWith({
      "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
      "shop.py": `def logged(function):
    def wrapper(*args):
        return function(*args)
    return wrapper
def fail(message):
    raise ValueError(message)
def add_fee(amount):
    if amount > 100:
        fail("too much")
    return amount + 30
@logged
def charge(amount):
    return add_fee(amount)
def settle(amount):
    return charge(amount)
def check(amount):
    if amount < 0:
        fail("below zero")
def pay(amount):
    check(amount)
    return settle(amount)
`,
      "tests/test_shop.py": `import pytest
from shop import pay
def test_small():
    pay(1)
def test_negative():
    with pytest.raises(ValueError):
        pay(-1)
def test_large():
    with pytest.raises(ValueError):
        pay(500)
`,
    });
    expect(await observedIn(path)).toEqual([
      "flow settle charge add_fee",
      "outcome 31 add_fee",
      "outcome ValueError check",
    ]);
  });
});

test("the categories that computed questions lack are named", () => {
  const tasks = (source, ...categories) => categories.map((category) => ({ key: { source, category } }));
  expect(missingCategories(tasks("computed", "what", "where"))).toMatch(
    /asks Why or How\. `build --model` writes such/,
  );
  expect(missingCategories(tasks("computed", "what", "where", "why", "how"))).toBeUndefined();
  expect(missingCategories(tasks("own", null))).toBeUndefined();
});
