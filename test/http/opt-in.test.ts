import { assert, describe, it } from "@effect/vitest"
import { Cause, Context, Deferred, Effect, Layer, Schedule, Schema, Stream } from "effect"
import { Agent, Checkpointer, Messages, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { hasPostgres } from "../support/stores.ts"
import { serve } from "./server.ts"
import { backends, everything, Fraud, openShop, refunds, say } from "./shop.ts"

const PNG = btoa("\x89PNG\r\n\x1a\n and so on")
const image = (data = PNG, more?) => ({ mediaType: "image/png", data, ...more })

const madeBy = (user) => ({ context: { user }, metadata: { user } })
const eventually = (effect, until) => Effect.repeat(effect, { until, schedule: Schedule.spaced(10) })

/** A request for each opt-in route. */
const optIn = (id, messageId = "m") => [
  [`/${id}/send`, say("more")],
  [`/${id}/inbox`],
  [`DELETE /${id}/inbox/1`],
  [`/${id}/edit`, { messageId, text: "changed" }],
  [`/${id}/regenerate`, {}],
  [`/${id}/signals/paid`, { value: "2026-01-01T00:00:00.000Z" }],
  [`/${id}/metadata`, { title: "changed" }],
  [`DELETE /${id}`]
]

class Server extends Context.Service()("Server") {}

for (const [name, backend] of Object.entries(backends))
  describe.skipIf(name === "cluster" && !hasPostgres)(`on ${name} threads`, () =>
    it.layer(Layer.effect(Server, openShop(backend)), { excludeTestServices: true, timeout: "60 seconds" })((it) => {
      const test = (title, body) => it.effect(title, () => Server.use((server) => Effect.gen(() => body(server))))

      test("the server sets the context and the metadata, and a client cannot", function* ({
        ada,
        bob,
        texts,
        threads
      }) {
        yield* ada("/own/start", say("whoami"))
        assert.equal((yield* texts("own")).at(-1), "ada")
        assert.deepEqual(yield* threads.metadata("own"), { plan: "gold", title: "whoami", user: "ada" })
        const shown = yield* ada("/own")
        assert.deepEqual([shown.json.metadata, shown.json.context], [{ title: "whoami" }, undefined])
        assert.equal((yield* bob("/own")).status, 403)
        for (const route of ["start", "stream", "submit", "send"])
          for (const key of ["context", "metadata", "ifMetadata"])
            assert.equal((yield* bob(`/forged/${route}`, say("hi", { [key]: { user: "ada" } }))).status, 400)
      })

      test("an answer records who gave it, and lends no rights", function* ({ ada, as, texts, threads }) {
        const { json } = yield* ada("/asked/start", say("refund"))
        yield* as("boss")("/asked/answer", { answers: { [json.questions[0].id]: { decision: "approve" } } })
        assert.equal((yield* texts("asked")).at(-1), "refunded to ada")
        const steps = yield* threads.history("asked", { inner: true })
        assert.deepEqual(steps.find((step) => step.answered).answered.context, { user: "boss" })
      })

      test("a request can be repeated after its thread has got more metadata", function* ({ ada, texts, threads }) {
        yield* ada("/again/start", say("hi", { requestId: "r" }))
        yield* threads.setMetadata("again", { topic: "greetings" })
        assert.equal((yield* ada("/again/start", say("hi", { requestId: "r" }))).status, 200)
        assert.deepEqual(yield* texts("again"), ["hi", "re hi"])
      })

      test("a scope lists a user's threads by recency, and asks only once", function* ({ accesses, ada, as }) {
        const eve = as("eve")
        for (const id of ["e2", "e3", "e1"]) yield* Effect.delay(eve(`/${id}/start`, say(`about ${id}`)), 2)
        yield* ada("/e4/start", say("hi"))
        accesses.length = 0
        const { json } = yield* eve("?order=updated&limit=2")
        assert.deepEqual(
          json.map(({ metadata }) => metadata),
          [{ title: "about e1" }, { title: "about e3" }]
        )
        assert.lengthOf(accesses, 1)
        const next = yield* eve(`?order=updated&beforeId=e3&beforeUpdatedAt=${json[1].updatedAt}`)
        assert.deepEqual(
          next.json.map(({ id }) => id),
          ["e2"]
        )
        assert.equal((yield* eve("?order=updated&beforeId=e3")).status, 400)
      })

      test("an id that is taken between the check and the act is not shared", function* ({
        ada,
        afterCheck,
        texts,
        threads
      }) {
        for (const [route, body] of [["start", say("mine")], ["send", say("mine")], ["history"], ["cancel", {}]]) {
          const id = `free-${route}`
          afterCheck.set(id, threads.start(id, { messages: "hi" }, madeBy("bob")))
          assert.deepEqual([route, (yield* ada(`/${id}/${route}`, body)).status], [route, 403])
          assert.deepEqual([yield* texts(id), (yield* threads.inbox(id)).items], [["hi", "re hi"], []])
        }
      })

      test("nothing reaches a thread that is deleted and remade between the check and the act", function* ({
        ada,
        afterCheck,
        threads
      }) {
        const make = (id, user) =>
          Effect.andThen(
            threads.start(id, { messages: [Messages.withId(Messages.user("refund"), "m")] }, madeBy(user)),
            threads.send(id, { messages: "queued" }, madeBy(user))
          )
        const requests = [
          ["/x"],
          ["/x/history"],
          ["/x/attach"],
          ["/x/start", say("mine", { abandon: true })],
          ["/x/continue", {}],
          ["/x/answer", { answers: {} }],
          ["/x/cancel", {}],
          ["/x/fork", { checkpointId: 1 }],
          ...optIn("x")
        ]
        const attempt = Effect.fnUntraced(function* ([path, body], index) {
          const id = `remade-${index}`
          const remove = Effect.retry(threads.delete(id), { times: 500, schedule: Schedule.spaced(10) })
          const look = Effect.all([threads.state(id), threads.inbox(id)])
          yield* make(id, "ada")
          if (body?.answers) body.answers[(yield* threads.state(id)).questions[0].id] = { decision: "approve" }
          let before
          afterCheck.set(id, Effect.all([remove, make(id, "bob"), Effect.map(look, (now) => (before = now))]))
          const { json, status } = yield* ada(path.replace("/x", `/${id}`), body)
          assert.deepEqual([path, json.withdrawn === false ? 403 : status], [path, 403])
          assert.deepEqual(yield* look, before)
        })
        yield* Effect.forEach(requests, attempt, { concurrency: 8 })
      })

      test("messages wait for a busy thread, and can be listed and withdrawn", function* ({ ada, texts, threads }) {
        yield* ada("/busy/submit", say("hang"))
        const sent = yield* ada("/busy/send", say("one", { requestId: "r", attachments: [image()] }))
        const again = yield* ada("/busy/send", say("one", { requestId: "r", attachments: [image()] }))
        assert.deepEqual([sent.status, again.json], [202, sent.json])
        const signal = yield* threads.signal("busy", Fraud, true)
        const { json } = yield* ada("/busy/inbox")
        assert.deepEqual([json.blockedBy, json.items.map(({ input }) => input)], ["running", [{ messages: "one" }]])
        assert.deepEqual((yield* ada(`DELETE /busy/inbox/${signal}`)).json, { withdrawn: false })
        assert.deepEqual((yield* ada(`DELETE /busy/inbox/${sent.json.itemId}`)).json, { withdrawn: true })
        assert.equal((yield* ada("DELETE /busy")).status, 409)
        assert.equal((yield* ada("/busy/regenerate", {})).status, 409)
        yield* ada("/busy/send", say("whoami", { whenBusy: "interrupt" }))
        assert.notInclude(yield* eventually(texts("busy"), (all) => all.at(-1) === "ada"), "one")
      })

      test("a webhook can send its one signal, and do nothing else", function* ({ ada, as, texts }) {
        const bank = as("bank")
        const { json } = yield* ada("/order/start", say("pay"))
        assert.sameMembers(
          json.waits.map(({ kind, name }) => name ?? kind),
          ["paid", "timer"]
        )
        assert.deepEqual((yield* ada("/order")).json.waits, json.waits)
        const others = optIn("order").filter(([path]) => !path.endsWith("paid"))
        for (const [path, body] of [...others, [""], ["/order"], ["/order/signals/fraud", { value: true }]])
          assert.deepEqual([path, (yield* bank(path, body)).status], [path, 403])
        assert.include((yield* bank("/order/signals/paid", { value: 5 })).json.message, 'Invalid signal "paid"')
        assert.equal((yield* ada("/order/signals/other", { value: 5 })).status, 400)
        assert.equal((yield* bank("/nothing/signals/paid", { value: new Date(5) })).status, 404)
        assert.equal((yield* bank("/order/signals/paid", { value: new Date(5) })).status, 202)
        yield* eventually(texts("order"), (all) => all.at(-1) === "paid at 5")
      })

      test("a client sets only the keys that it may, and deletes its thread", function* ({ ada, threads }) {
        yield* ada("/named/start", say("hi"))
        assert.deepEqual((yield* ada("/named/metadata", { title: "Tea" })).json, { title: "Tea" })
        for (const changes of [{ user: "bob" }, { title: "No", plan: null }, { title: "x".repeat(256) }])
          assert.equal((yield* ada("/named/metadata", changes)).status, 400)
        assert.deepEqual(yield* threads.metadata("named"), { plan: "gold", title: "Tea", user: "ada" })
        assert.deepEqual([(yield* ada("DELETE /named")).status, (yield* ada("/named")).status], [204, 404])
      })

      test("an edit undoes all that followed its message, once", function* ({ ada, texts, threads }) {
        for (const text of ["one", "buy", "three"]) yield* ada("/edited/start", say(text))
        const ids = (yield* threads.state("edited")).state.messages.map(Messages.idOf)
        const edit = { messageId: ids[2], text: "two", requestId: "r" }
        assert.include((yield* ada("/edited/edit", edit)).text, '"_tag":"Done"')
        const after = yield* threads.state("edited")
        assert.deepEqual([yield* texts("edited"), after.state.cart], [["one", "re one", "two", "re two"], []])
        assert.include((yield* ada("/edited/edit", edit)).text, '"_tag":"Done"')
        assert.equal((yield* ada("/edited/edit", { ...edit, text: "other" })).status, 400)
        assert.deepEqual(yield* threads.state("edited"), after)

        assert.include(
          (yield* ada("/edited/edit", { messageId: ids[1], text: "forged" })).json.message,
          "Only a user's"
        )
        assert.include(
          (yield* ada("/edited/edit", { messageId: ids.at(-2), text: "x" })).json.message,
          "no such message"
        )
        yield* ada("/edited/edit", { messageId: ids[0], text: "first" })
        assert.deepEqual(yield* texts("edited"), ["first", "re first"])
        assert.equal((yield* ada("/edited/edit", edit)).status, 409)
      })

      test("regenerating asks for an approval again, and is safe to repeat", function* ({ ada, threads }) {
        const { json } = yield* ada("/twice/start", say("refund"))
        const approval = { answers: { [json.questions[0].id]: { decision: "approve" } } }
        yield* ada("/twice/answer", approval)
        const messageId = Messages.idOf((yield* threads.state("twice")).state.messages.at(-1))
        const regenerate = ada("/twice/regenerate", { messageId, requestId: "r" })
        assert.include((yield* regenerate).text, '"_tag":"Paused"')
        const paused = yield* threads.state("twice")
        assert.include((yield* regenerate).text, paused.questions[0].id)
        assert.equal((yield* ada("/twice/answer", approval)).status, 400)
        assert.deepEqual(
          [yield* threads.state("twice"), refunds.splice(0).filter((id) => id === "twice")],
          [paused, ["twice"]]
        )
      })

      test("an attachment is stored with the user's message, and is kept when regenerating", function* ({
        ada,
        threads
      }) {
        const attachments = [
          image(`data:image/png;base64,${PNG}`, { fileName: "é.png" }),
          image(PNG.replace(/.{8}/g, "$&\r\n"))
        ]
        yield* ada("/files/start", { input: {}, attachments })
        yield* ada("/files/regenerate", {})
        const [{ content, role }] = (yield* threads.state("files")).state.messages
        assert.deepEqual(
          [role, content.map(({ data, fileName }) => [data, fileName])],
          [
            "user",
            [
              [PNG, "é.png"],
              [PNG, undefined]
            ]
          ]
        )
      })

      test("a body over the limit is a 413, with or without its length", function* ({ ada }) {
        const body = JSON.stringify(say("x".repeat(1_100_000)))
        for (const sent of [body, new Blob([body]).stream()]) assert.equal((yield* ada("/big/start", sent)).status, 413)
      })

      test("a model's refusal has a reason that a user can be shown, also later", function* ({ ada, as }) {
        const kinds = {
          filter: "content-filter",
          policy: "content-filter",
          long: "reply-too-long",
          rate: "rate-limit",
          quota: "rate-limit",
          overflow: "context-overflow"
        }
        for (const [text, kind] of Object.entries(kinds)) {
          const start = ada(`/${text}/start`, say(text, { requestId: "r" }))
          const first = yield* start
          assert.deepEqual([first.status, first.json.kind, first.text.includes("secret")], [422, kind, false])
          assert.deepEqual([(yield* start).json, (yield* ada(`/${text}`)).json.stoppedBy], [first.json, first.json])
        }
        assert.include((yield* ada("/streamed/stream", say("filter"))).text, "content-filter")
        assert.equal((yield* ada("/broken/start", say("broken"))).status, 500)
        assert.isUndefined((yield* ada("/broken")).json.stoppedBy)
        const { json } = yield* as("poor")("/poor/start", say("hi"))
        assert.deepEqual([json.reason, json.kind], ["BudgetExceededError", "account"])
        assert.deepEqual((yield* as("poor")("/poor")).json.stoppedBy, json)
      })
    })
  )

/** Allows threads that have no owner. What `meanwhile` holds happens once, right after a check. */
const meanwhile = []
const ownerless = (metadata) => Effect.as(meanwhile.pop() ?? Effect.void, metadata?.user === undefined)

const locally = (title, changes, body) =>
  it.live(title, () => Effect.flatMap(openShop(backends.local, changes), (shop) => Effect.gen(() => body(shop))))

locally("a group has no opt-in route, file, metadata or wait unless it asks", { make: {} }, function* ({ ada }) {
  assert.notProperty((yield* ada("/t/start", say("pay"))).json, "waits")
  assert.doesNotHaveAnyKeys((yield* ada("/t")).json, ["waits", "metadata"])
  assert.notProperty((yield* ada("")).json[0], "metadata")
  for (const [path, body] of optIn("t")) assert.deepEqual([path, (yield* ada(path, body)).status], [path, 404])
  assert.equal((yield* ada("/u/start", say("hi", { attachments: [image()] }))).json.field, "attachments")
})

locally(
  "an Authorization that allows all it is asked allows no opt-in route",
  { authorization: {} },
  function* ({ ada }) {
    assert.equal((yield* ada("/t/start", say("hi"))).status, 200)
    for (const [path, body] of optIn("t")) assert.deepEqual([path, (yield* ada(path, body)).status], [path, 403])
  }
)

locally(
  "the owner cannot be set, even if its key is listed",
  { make: { ...everything, metadata: { write: ["user"] } } },
  function* ({ ada }) {
    yield* ada("/t/start", say("hi"))
    assert.equal((yield* ada("/t/metadata", { user: "bob" })).status, 400)
  }
)

locally(
  "nothing reaches a thread without an owner that gets one between the check and the act",
  {
    authorization: {
      allows: ({ metadata }) => ownerless(metadata),
      allowsOptIn: ({ metadata }) => ownerless(metadata)
    }
  },
  function* ({ ada, threads }) {
    const look = Effect.all([threads.state("x"), threads.inbox("x")])
    const requests = [["/x"], ["/x/attach"], ["/x/start", say("mine")], ["/x/fork", { checkpointId: 1 }], ...optIn("x")]
    for (const [path, body] of requests) {
      yield* threads.start("x", { messages: "hi" }, { context: { user: "nobody" } })
      let before
      const remade = threads.start("x", { messages: [Messages.withId(Messages.user("hi"), "m")] }, madeBy("bob"))
      meanwhile.push(Effect.all([threads.delete("x"), remade, Effect.map(look, (now) => (before = now))]))
      assert.deepEqual([path, (yield* ada(path, body)).status], [path, 403])
      assert.deepEqual(yield* look, before)
      yield* threads.delete("x")
    }
  }
)

for (const { changes, ending, finish, title } of [
  { title: "goes on when the server retitles the thread", changes: { title: "Tea" }, finish: true, ending: "Done" },
  { title: "gets no commit once the thread is another's", changes: { user: "bob" }, finish: true, ending: "Forbidden" },
  { title: "gets no error once the thread is another's", changes: { user: "bob" }, finish: false, ending: "Forbidden" }
])
  it.live(`a reader of a running turn ${title}`, () =>
    Effect.gen(function* () {
      const reply = yield* Deferred.make()
      const Chats = Thread.define("chats", Agent.make())
      const StandIn = TestModel.layer([Deferred.await(reply)])
      const { client, threads } = yield* serve(Chats, {
        backend: Layer.provide(Thread.layer(Chats), [Checkpointer.layerMemory, StandIn]),
        allows: ({ metadata }) => Effect.succeed(metadata.user === "ada")
      })
      yield* threads.submit("t", say("hi", { metadata: { user: "ada", title: "New" } }))
      const events = yield* client.attach({ params: { id: "t" }, query: { after: 0 }, headers: {} })
      const end = finish ? Deferred.succeed(reply, "Hello") : threads.cancel("t")
      const change = yield* Effect.cached(Effect.andThen(threads.setMetadata("t", changes), end))
      const last = yield* Stream.runCollect(Stream.tap(events, () => change)).pipe(
        Effect.match({ onSuccess: (all) => all.at(-1).data, onFailure: (error) => error })
      )
      assert.equal(last._tag, ending)
    })
  )

locally("no message is refused for the title that is made of it", {}, function* ({ ada, threads }) {
  assert.equal((yield* ada("/t/start", say(`\0${"a".repeat(254)}😀 and so on`))).status, 200)
  assert.equal((yield* threads.metadata("t")).title, "a".repeat(254))
})

locally(
  "an edited message must fit the input Schema",
  { make: { ...everything, input: Schema.Struct({ messages: Schema.String.check(Schema.isMaxLength(5)) }) } },
  function* ({ ada, texts, threads }) {
    yield* ada("/t/start", say("hi"))
    const messageId = Messages.idOf((yield* threads.state("t")).state.messages[0])
    assert.include((yield* ada("/t/edit", { messageId, text: "too long" })).text, "does not take this message")
    yield* ada("/t/edit", { messageId, text: "short" })
    assert.deepEqual(yield* texts("t"), ["short", "re short"])
  }
)

locally("a bad attachment is refused with its cause, and nothing is stored", {}, function* ({ ada, url }) {
  for (const [attachments, cause] of [
    [[image(`${url}/cat.png`)], "No other URL is fetched"],
    [[image("data:image/png,plain")], "base64"],
    [[image(btoa("<svg/>"))], "is not a file of the type image/png"],
    [[image("")], "is not a file of the type"],
    [[image(PNG, { mediaType: "image/svg+xml" })], "one of the types"],
    [[image(), image(btoa("\x89PNG\r\n".padEnd(101)))], "Attachment 2 is over 100 bytes"],
    [[image(PNG, { fileName: "a\nb" })], "control characters"],
    [[image(), image(), image()], "at most 2"]
  ])
    assert.include((yield* ada("/t/start", say("hi", { attachments }))).json.message, cause)
  assert.equal((yield* ada("/t/stream", { attachments: [image()] })).status, 400)
  assert.equal((yield* ada("/t")).status, 404)
  const largest = image(btoa("\x89PNG\r\n".padEnd(100)))
  assert.equal((yield* ada("/t/start", say("hi", { attachments: [largest] }))).status, 200)
})

locally(
  "without a scope, a list by recency asks about each thread with its metadata",
  { authorization: { allows: ({ metadata, thread }) => Effect.succeed(!thread || metadata.user === "ada") } },
  function* ({ ada, threads }) {
    for (const [id, user] of [
      ["b", "ada"],
      ["c", "bob"],
      ["a", "ada"]
    ])
      yield* Effect.delay(threads.start(id, { messages: "hi" }, madeBy(user)), 2)
    assert.deepEqual(
      (yield* ada("?order=updated")).json.map(({ id }) => id),
      ["a", "b"]
    )
  }
)

it.live("a Layer whose routes need what the store lacks fails at start-up, and names it", () =>
  Effect.gen(function* () {
    const Plain = Layer.effect(
      Checkpointer.Checkpointer,
      Checkpointer.Checkpointer.useSync(({ inbox: _, ...store }) => store)
    )
    const Chats = Thread.define("chats", Agent.make())
    const backend = Layer.provide(Thread.layer(Chats), [
      Layer.provide(Plain, Checkpointer.layerMemory),
      TestModel.layer([])
    ])
    const cause = yield* Effect.flip(Effect.sandbox(serve(Chats, { backend, make: { routes: ["send"] } })))
    assert.include(Cause.pretty(cause), "inbox")
  })
)
