@echo off
rem launch.sh for Windows: launch.cmd hook EVENT. It exits 0, since some hosts refuse a call whose hook fails.
setlocal
rem Without this, cmd would prefer a `python` in whichever project is open.
set NoDefaultCurrentDirectoryInExePath=1

set python="%USERPROFILE%\.local\share\correction-memory\env\Scripts\python.exe"
if exist %python% %python% -I -S "%~dp0entry.py" %*
if exist %python% exit /b 0

rem Any Python will do to build the environment. Running it is the only sure test: the Store's is a stub.
set python=
python -I -S -c "import sys; sys.exit(sys.version_info < (3, 9))" <nul >nul 2>nul && set "python=python"
if not defined python py -3 -I -S -c "import sys; sys.exit(sys.version_info < (3, 9))" <nul >nul 2>nul && set "python=py -3"
if defined python %python% -I -S "%~dp0entry.py" %*
if defined python exit /b 0

set words=%*
set key="systemMessage"
if not "%words:copilot-=%" == "%words%" set key="type": "progress", "message"
if not "%words:session-start=%" == "%words%" echo {%key%: "correction-memory needs Python 3.9 or newer and found none on PATH. Install one from python.org. Until then nothing is captured or delivered."}
exit /b 0
