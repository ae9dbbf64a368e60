"""Puts the model's own question to an ACP client as a form, by `elicitation/create`."""

from acp import Client, schema

from agent_ls.protocol.questions import Answer, Question
from agent_ls.util.markdown import escaped


async def ask_by_form(client: Client, session_id: str, question: Question) -> Answer | None:
    """Returns the user's answer, or None if the form was closed or came back empty.

    Raises RequestError if the client refuses the form.
    """
    form = schema.ElicitationFormSessionMode(
        session_id=session_id, tool_call_id=question.call_id, requested_schema=_fields(question)
    )
    try:
        response = await client.create_elicitation(message=escaped(question.title), mode=form)
    except (ConnectionError, ValueError):
        return None
    if isinstance(response, schema.DeclineElicitationResponse):
        return Answer(option_id="deny")
    if not isinstance(response, schema.AcceptElicitationResponse):
        return None
    filled = response.model_dump()["content"] or {}
    choice, words = (str(filled.get(name) or "").strip() for name in ("choice", "words"))
    return Answer(option_id=choice or "allow", note=words or None) if choice or words else None


def _fields(question: Question) -> schema.ElicitationSchema:
    """Neither field is required or has a default, so that Enter alone answers nothing."""
    options = [schema.EnumOption(const=each.id, title=each.label) for each in question.choices]
    choice = schema.ElicitationStringPropertySchema(title="Options", one_of=options)
    words = schema.ElicitationStringPropertySchema(title="In my own words")
    return schema.ElicitationSchema(
        description=question.message,
        properties={"choice": choice, "words": words} if options else {"words": words},
    )
