"""The study's results."""

from fastapi import APIRouter

routes = APIRouter()
