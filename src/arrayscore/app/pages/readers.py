"""Readers' addresses and packs."""

from fastapi import APIRouter

routes = APIRouter()
