"""Adding slides, and scoring them."""

from fastapi import APIRouter

routes = APIRouter()
