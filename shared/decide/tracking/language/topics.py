"""Maps words to topics, so that "use MySQL" and "use Postgres" are both about `database`."""

import re

from decide.tracking.language import prose

_WORDS = {
    "database": "database db postgres postgresql sqlite mysql mariadb mongo mongodb dynamodb "
    "cassandra cockroachdb oracle duckdb couchdb firestore supabase datastore",
    "cache": "cache caching redis memcached valkey varnish",
    "queue": "queue broker messaging kafka rabbitmq sqs nats celery pubsub",
    "auth": "auth authentication login jwt oauth oauth2 oidc saml sso cookie auth0 keycloak",
    "frontend": "frontend react vue svelte angular solidjs preact nextjs nuxt htmx",
    "state": "redux zustand mobx recoil jotai pinia",
    "styling": "css styling tailwind bootstrap sass scss bulma",
    "backend": "backend django flask fastapi express rails laravel fastify nestjs",
    "protocol": "graphql grpc soap trpc websocket sse polling",
    "language": "language python rust golang java kotlin typescript javascript ruby c++ c# php",
    "testing": "testing pytest unittest jest vitest mocha cypress playwright selenium",
    "hosting": "hosting deploy deployment aws gcp azure heroku vercel netlify cloudflare",
    "containers": "container docker podman kubernete k8 nomad",
    "ci": "ci jenkin circleci travi buildkite",
    "packages": "npm yarn pnpm bun pip poetry uv conda",
    "bundling": "bundler webpack vite esbuild rollup parcel",
    "format": "format serialization json yaml toml xml csv protobuf parquet",
    "naming": "naming rename camelcase snake kebab pascalcase",
    "architecture": "architecture monolith monolithic microservice serverless mvc monorepo",
    "licence": "license licence mit gpl agpl bsd",
    "indentation": "indent indentation",
    "orm": "orm sqlalchemy prisma drizzle typeorm sequelize",
}
_TOPIC = {word: topic for topic, words in _WORDS.items() for word in prose.keywords(words)}
_CONJUNCTION = re.compile(r",? and |[,;] | with ")


def find(text: str) -> frozenset[str]:
    return find_in_keywords(prose.keywords(text), text)


def find_in_keywords(words: frozenset[str], text: str) -> frozenset[str]:
    rest_topic = {"protocol"} if "REST" in text else set()  # Not the ordinary word "rest".
    return frozenset({_TOPIC[word] for word in words & _TOPIC.keys()} | rest_topic)


def separate_choices(statement: str) -> list[str]:
    """Splits `use X for A and Y for B` into two statements, and leaves anything else whole."""
    verb, _, rest = statement.partition(" ")
    if verb.lower() != "use" or len(parts := _CONJUNCTION.split(rest)) < 2:
        return [statement]
    part_topics = [find(part) for part in parts]
    all_topics = frozenset().union(*part_topics)
    distinct = all(part_topics) and sum(map(len, part_topics)) == len(all_topics)
    if not distinct and not all(" for " in part for part in parts):
        return [statement]
    return [f"use {part.removeprefix('use ')}" for part in parts]
