"""The study's history."""

from fastapi import APIRouter

routes = APIRouter()
