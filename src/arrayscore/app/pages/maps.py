"""Reading a map, and laying it on a slide."""

from fastapi import APIRouter

routes = APIRouter()
