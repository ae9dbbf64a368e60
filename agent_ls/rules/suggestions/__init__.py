"""Works out the rules that the user is offered for a call."""
