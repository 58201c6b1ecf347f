"""Operations of several steps, each written once and shared by every entry point.

The API, the pages, the chats and the scheduler call these. A change that is one command with no
follow-up needs no use case.
"""
