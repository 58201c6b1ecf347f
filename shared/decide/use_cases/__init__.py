"""What a person does in several steps, with its follow-ups, written once for every way in.

The API, the pages, the chats and the scheduler call these. A change that is one command with no
follow-up needs no use case.
"""
