"""Words that mean the same, words that add little, and choices that exclude each other.

One set to a line; `_` joins the words of a phrase. English words match in any inflection.
"""

from __future__ import annotations

# The first word of a line stands for the rest.
SYNONYMS = """
pr prs pull_request merge_request mr
database db dbs 数据库
javascript js
typescript ts
python py
postgres postgresql pg
kubernetes k8s
node nodejs node.js
golang
tofu opentofu
rg ripgrep
repo repository 仓库
config configuration configure setting 配置
doc docs documentation document 文档
docstring doc_comment
dependency dep deps package library lib 依赖 库 包
directory dir folder 目录 文件夹
env environment 环境
variable var vars 变量
function func fn method 函数 方法
parameter param argument arg 参数
character char 字符
error exception 异常 错误 报错
swallow suppress silence silently_ignore 吞 吞掉
ask tell told say_so confirm confirmation permission approval check_with_me 问 询问 确认 同意
reply answer respond response talk speak 回答 回复 交流
short brief concise terse succinct 简洁 简短 简练 精简
long verbose lengthy detailed wordy 详细 冗长
small tiny 小
large big huge 大
max maximum at_most no_more_than or_fewer or_less limit cap no_longer_than exceed 最多 不超过 不要超过 不能超过 不得超过 上限 以内
min minimum at_least or_more 至少
edit modify change touch alter 修改 改 改动 更改 编辑
delete remove erase strip clean_up 删除 删 删掉 移除 去掉
summary summarize recap 总结
plan approach outline 计划 方案
top beginning 顶部 开头
end bottom 末尾 结尾
hint annotation annotate 注解 标注
type 类型
test spec 测试
unit_test unittests 单元测试 单测
commit check_in 提交
push 推送
merge 合并
branch 分支
main master 主分支 主干
comment 注释
log logger logging 日志
print 打印
secret credential api_key 密钥
password 密码
hardcode hard_code 硬编码 写死
indent indentation 缩进
tab 制表符
space 空格
semicolon 分号
quote 引号
single 单
double 双
english 英文 英语
chinese 中文 汉语
british uk
american
emoji emoticon 表情 表情符号
endpoint route 接口
paginate pagination 分页
install 安装
format formatter 格式化
lint linter
backup back_up 备份
production prod 生产 线上
development dev 开发
deploy 部署
automatic automatically auto 自动
manual manually by_hand 手动
image picture img 图片
coauthor co_author co_authored
parameterized bound_parameter prepared_statement bind_parameter 参数化
early_return guard_clause return_early
conditional ifs
mock stub fake 模拟
second sec 秒
minute 分钟
timeout time_out 超时
port 端口
component 组件
message msg 信息 消息
backward back_compat
compatible compatibility compat 兼容
lowercase lower_case 小写
uppercase upper_case all_caps 大写
camelcase camel_case 驼峰 小驼峰
snakecase snake_case 下划线
kebabcase kebab_case
pascalcase pascal_case 大驼峰
frontend front_end 前端
backend back_end 后端
async asynchronous 异步
sync synchronous 同步
different 不同
2 two 两
3 three 三
4 four 四
5 five 五
"""

# A rule says the same with or without these.
WEAK = """run call execute invoke write written wrote add put place keep kept make create give include contain
    set leave left store save live belong stay follow apply open show start begin finish pass hit handle
    manage management manager build code coding file name statement line entry mode style project new any
    thing stuff way time work just directly proper properly plain raw simple own existing default command tool
    module source value version text out off down straight full whole entire suite language
    syntax convention framework trailer block instead side based one try task job kind sort carry ship
    运行 跑 执行 调用 写 编写 书写 加 添加 加上 放 放在 放到 保持 创建 新建 代码 文件 命名 名 语句 风格
    管理 返回 新 保存 存 存储 设置 设 版本 方式 工具 命令 带 带上 处理 一遍 默认 构建 格式"""

# Asking for one member of a line rules out the others, all else being equal.
RIVALS = """
npm pnpm yarn bun
pip uv poetry pipenv conda pdm hatch
maven gradle bazel sbt ant mvn
cmake meson bazel
webpack vite rollup esbuild parcel turbopack rspack
jest vitest mocha jasmine ava
pytest unittest nose
junit testng spock
rspec minitest
playwright cypress selenium puppeteer
mypy pyright pyre pytype ty
black ruff yapf autopep8
flake8 ruff pylint
prettier biome dprint
eslint biome oxlint tslint
prisma drizzle typeorm sequelize knex kysely
sqlalchemy peewee tortoise sqlmodel
mybatis jpa hibernate jooq
flyway liquibase
postgres mysql sqlite mariadb mongodb oracle dynamodb
redis memcached
kafka rabbitmq sqs nats rocketmq pulsar
celery rq dramatiq
react vue svelte angular solid
redux zustand mobx jotai recoil
pinia vuex
tailwind bootstrap sass scss styled emotion
django flask fastapi
express fastify koa hono nestjs
gin echo fiber chi
axios fetch ky
requests httpx aiohttp urllib
moment dayjs luxon fns
pandas polars
pytorch tensorflow jax
matplotlib plotly seaborn altair
argparse click typer
pydantic dataclass attrs
zod yup joi valibot
jackson gson fastjson
docker podman
terraform tofu pulumi cloudformation cdk
helm kustomize
aws gcp azure
vercel netlify heroku cloudflare
jenkins circleci travis
github gitlab bitbucket
nginx apache caddy traefik
sphinx mkdocs docusaurus
google numpy sphinx
rest graphql grpc
json yaml toml xml ini
csv parquet
markdown rst restructuredtext asciidoc
png jpeg webp svg avif
bash zsh fish powershell sh
javascript typescript
java kotlin
python golang rust ruby
esm commonjs
mit gpl apache bsd
rg grep
rebase merge squash
main develop trunk
tab space
single double
lf crlf
camelcase snakecase kebabcase pascalcase
lowercase uppercase
singular plural
british american
english chinese spanish french german japanese portuguese korean russian
utc local
metric imperial
px rem em
absolute relative
async sync
automatic manual
short long
small large
top end
light dark
formal casual informal
imperative past present
active passive
public private
ascending descending
soft hard
uuid integer ulid
named default
pin range latest
true false
"""

# A number after one of these names a thing. After any other word it is a setting.
LABELS = """rule item ticket issue bug pr number step case module service component feature table task
    note lesson correction file batch customer tenant team widget thing entry job worker 规则 第 模块"""
