"""Teaching a namespace in each of the ways that users do, and asking it something."""

from tests.scripted import prompt_text

UNHELPFUL = "I cannot say."


def chat(daemon, namespace, row, key=None, **more):
    system = [{"role": "system", "content": row["system"]}] if row.get("system") else []
    body = {"messages": [*system, {"role": "user", "content": row["problem"]}], **more}
    body |= {"user": row["user"]} if row.get("user") else {}
    with daemon.http(key) as http:
        reply = http.post("/v1/chat/completions", json=body, params={"namespace": namespace})
    return reply.raise_for_status().json()


def teach(daemon, client, model, how, rows):
    if how == "ingest":
        assert client.ingest(rows)["added"]
    elif how == "trusted":
        client.ingest([{k: row[k] for k in ("problem", "solution")} for row in rows], trusted=True)
    for row in rows if how in ("expected", "approved", "endpoint") else ():
        model.reply = row["solution"]
        if how == "expected":
            client.solve(row["problem"], row["answer"], "plain")
        elif how == "approved":
            client.feedback(client.solve(row["problem"], way="plain").id, right=True)
        else:
            id = chat(daemon, client.namespace, row, rotmem={"way": "plain"})["id"]
            client.feedback(id, right=True, answer=row.get("answer"))
    client.grow()


def ask(daemon, client, model, how, row):
    """The way, the answer, the reply and the prompts. To a stranger, the model echoes."""
    model.requests.clear()
    model.reply = prompt_text if how == "endpoint" and not row.get("user") else UNHELPFUL
    if how == "endpoint":
        reply = chat(daemon, client.namespace, row)
        way, answer = reply["rotmem"]["way"], reply["rotmem"]["answer"]
        text = reply["choices"][0]["message"]["content"]
    else:
        solve = client.solve(row["problem"])
        way, answer, text = solve.way, solve.answer, solve.text
    return way, answer, text, "\n".join(map(prompt_text, model.requests))
